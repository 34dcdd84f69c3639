//! The hub's HTTP interface.

use std::sync::OnceLock;
use std::time::Duration;
use std::{fmt, iter};

use reqwest::header::{ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_RANGE, ETAG, LOCATION, RANGE};
use reqwest::{Client, Method, Response, StatusCode, redirect};
use url::Url;

use crate::Error;
use crate::bundle::{Repo, is_commit};
use crate::checksum::Checksum;
use crate::hf_home::HfHome;
use crate::response::{self, header, lacks_file, redacted};

const MAX_REDIRECTS: usize = 10;

#[derive(Clone)]
pub(crate) struct Hub {
    pub(crate) endpoint: String,
    pub(crate) token: Option<String>,
    pub(crate) stall_timeout: Duration,
    /// The environment variable that forbids using the network, if one does.
    pub(crate) offline: Option<&'static str>,
    pub(crate) home: HfHome,
    /// Built on first use: reading the system's certificates takes a while.
    client: OnceLock<Client>,
}

impl Default for Hub {
    fn default() -> Self {
        Self {
            endpoint: "https://huggingface.co".to_owned(),
            token: None,
            stall_timeout: Duration::from_secs(60),
            offline: None,
            home: HfHome::default(),
            client: OnceLock::new(),
        }
    }
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub")
            .field("endpoint", &self.join([]).ok().as_ref().map(redacted))
            .finish_non_exhaustive()
    }
}

impl Hub {
    pub(crate) fn url(&self, repo: &Repo, revision: &str, file: &str) -> Result<Url, Error> {
        self.join(repo.name.split('/').chain(["resolve", revision]).chain(file.split('/')))
    }

    /// The repository's address, for people.
    pub(crate) fn page(&self, repo: &Repo) -> Result<String, Error> {
        Ok(redacted(&self.join(repo.name.split('/'))?))
    }

    fn join<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Result<Url, Error> {
        let cause = "the hub's endpoint (HF_ENDPOINT) is not an http or https URL";
        let invalid = || Error::Invalid(cause.to_owned());
        let parsed = Url::parse(&self.endpoint).ok();
        let mut url =
            parsed.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(invalid)?;
        url.path_segments_mut().map_err(|()| invalid())?.pop_if_empty().extend(segments);
        Ok(url)
    }

    /// A file's commit, size and checksum, or `None` if there is no such file.
    pub(crate) async fn describe(
        &self,
        url: &Url,
    ) -> Result<Option<(String, u64, Checksum)>, Error> {
        // The hub describes a large file in its redirect. The tag of the storage behind is no checksum.
        let describes = |response: &Response| header(response, "x-linked-size").is_some();
        let (redirects, ref last) = self.request(Method::HEAD, url, None, describes).await?;
        if lacks_file(last) {
            return Ok(None);
        }
        if !last.status().is_success() && !last.status().is_redirection() {
            return Err(self.refused(url, last));
        }
        let first = |name| redirects.iter().chain([last]).find_map(|hop| header(hop, name));
        let commit = first("x-repo-commit").filter(|commit| is_commit(commit));
        let size = first("x-linked-size").or(header(last, CONTENT_LENGTH));
        let checksum = first("x-linked-etag").or(header(last, ETAG)).and_then(Checksum::from_etag);
        let lacks = |what| {
            unexpected(url, format!("the response lacks the file's {what}, as a model hub would"))
        };
        let commit = commit.ok_or_else(|| lacks("commit"))?.to_owned();
        let checksum = checksum.ok_or_else(|| lacks("checksum"))?;
        // Some mirrors give the length of the answer to `HEAD`, which is 0, or none at all.
        let size = match size.and_then(|size| size.parse().ok()).filter(|&size| size > 0) {
            Some(size) => size,
            None => self.measure(url).await?,
        };
        Ok(Some((commit, size, checksum)))
    }

    /// A file's size, from an answer with its first byte, or else by counting them all.
    async fn measure(&self, url: &Url) -> Result<u64, Error> {
        let (_, mut response) =
            self.request(Method::GET, url, Some("bytes=0-0"), |_| false).await?;
        let total =
            header(&response, CONTENT_RANGE).and_then(|it| it.rsplit_once('/')?.1.parse().ok());
        match (response.status(), total) {
            (StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE, Some(total)) => {
                return Ok(total);
            }
            (StatusCode::OK, _) => {}
            (StatusCode::PARTIAL_CONTENT, None) => {
                return Err(unexpected(url, "the response lacks the file's size".to_owned()));
            }
            _ => return Err(self.refused(url, &response)),
        }
        if let Some(length) = response.content_length() {
            return Ok(length);
        }
        let mut size = 0;
        while let Some(chunk) = within(self.stall_timeout, url, response.chunk()).await? {
            size += chunk.len() as u64;
        }
        Ok(size)
    }

    /// A file's bytes from `offset` on, or from its start if the server can't do that.
    pub(crate) async fn get(&self, url: &Url, offset: u64) -> Result<Option<Body>, Error> {
        for offset in [offset, 0] {
            let range = (offset > 0).then(|| format!("bytes={offset}-"));
            let (_, response) = self.request(Method::GET, url, range.as_deref(), |_| false).await?;
            let range = header(&response, CONTENT_RANGE).unwrap_or_default();
            let offset = match response.status() {
                StatusCode::OK => 0,
                _ if lacks_file(&response) => return Ok(None),
                StatusCode::PARTIAL_CONTENT if range.starts_with(&format!("bytes {offset}-")) => {
                    offset
                }
                StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE if offset > 0 => {
                    continue;
                }
                _ => return Err(self.refused(url, &response)),
            };
            return Ok(Some(Body {
                offset,
                response,
                url: url.clone(),
                stall_timeout: self.stall_timeout,
            }));
        }
        unreachable!("a request from the start of the file is not repeated")
    }

    /// Like [`follow`](Self::follow), but it waits for a busy hub.
    async fn request(
        &self,
        method: Method,
        url: &Url,
        range: Option<&str>,
        enough: fn(&Response) -> bool,
    ) -> Result<(Vec<Response>, Response), Error> {
        if let Some(variable) = self.offline {
            return Err(Error::Offline { url: redacted(url), variable });
        }
        let (mut saved, mut retries) =
            (self.token.is_none().then(|| self.home.token()).flatten(), 0);
        loop {
            let token = self.token.as_deref().or(saved.as_deref());
            let hops = self.follow(method.clone(), url, token, range, enough).await?;
            let last = &hops.1;
            // A login that has expired is no reason to withhold a public model.
            if last.status() == StatusCode::UNAUTHORIZED && saved.take().is_some() {
                continue;
            }
            let Some(pause) = response::pause(last, retries) else { return Ok(hops) };
            drop(hops);
            tokio::time::sleep(pause).await;
            retries += 1;
        }
    }

    fn refused(&self, url: &Url, response: &Response) -> Error {
        response::error(url, response, self.token.clone().into_iter().chain(self.home.token()))
    }

    /// The redirects that were followed, and the first response that is no redirect or is `enough`.
    async fn follow(
        &self,
        method: Method,
        url: &Url,
        token: Option<&str>,
        range: Option<&str>,
        enough: fn(&Response) -> bool,
    ) -> Result<(Vec<Response>, Response), Error> {
        let (mut hops, mut next) = (Vec::new(), url.clone());
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self
                .client(url)?
                .request(method.clone(), next.clone())
                .header(ACCEPT_ENCODING, "identity");
            if let Some(token) = token.filter(|_| next.origin() == url.origin()) {
                request = request.bearer_auth(token);
            }
            if let Some(range) = range {
                request = request.header(RANGE, range);
            }
            let response = within(self.stall_timeout, url, request.send()).await?;
            if !response.status().is_redirection() || enough(&response) {
                return Ok((hops, response));
            }
            let location =
                header(&response, LOCATION).and_then(|location| next.join(location).ok());
            next = location
                .ok_or_else(|| unexpected(url, "a redirect that leads nowhere".to_owned()))?;
            hops.push(response);
        }
        Err(unexpected(url, format!("more than {MAX_REDIRECTS} redirects")))
    }

    fn client(&self, url: &Url) -> Result<&Client, Error> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let client = Client::builder()
            .user_agent(concat!("nearside/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            // A kept connection dies with the runtime that opened it, and a store may outlive that.
            .pool_max_idle_per_host(0)
            .build()
            .map_err(|error| broken(url, error))?;
        Ok(self.client.get_or_init(|| client))
    }
}

/// A file's bytes, as they arrive.
pub(crate) struct Body {
    /// Where in the file they start.
    pub(crate) offset: u64,
    response: Response,
    url: Url,
    stall_timeout: Duration,
}

impl Body {
    pub(crate) async fn chunk(&mut self) -> Result<Option<impl AsRef<[u8]> + Send + use<>>, Error> {
        within(self.stall_timeout, &self.url, self.response.chunk()).await
    }
}

async fn within<T>(
    limit: Duration,
    url: &Url,
    work: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, Error> {
    let stalled = |_| network(url, format!("nothing arrived for {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(stalled)?.map_err(|error| broken(url, error))
}

pub(crate) fn network(url: &Url, cause: String) -> Error {
    Error::Network { url: redacted(url), cause, status: None }
}

fn unexpected(url: &Url, cause: String) -> Error {
    Error::Hub { url: redacted(url), cause }
}

fn broken(url: &Url, error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    network(url, causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}
