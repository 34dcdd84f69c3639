//! The floor in the files of the user and of the machine, while another file is named.

use crate::support::{Home, Server, run};

const USER: &str = "user/nearside/config.toml";
const MACHINE: &str = "machine/nearside/config.toml";
const LOCAL: &str = "[constraints]\nprivacy = \"local_required\"\n";

#[test]
fn a_floor_holds_whichever_file_is_named_and_a_broken_one_fails_closed() {
    let cloud = Server::says("Leaked");
    let named = format!(
        "builtin = false\noffline = false\n{}[constraints]\nprivacy = \"cloud_allowed\"",
        cloud.provider("a")
    );
    for file in [USER, MACHINE] {
        for (floor, status, cause) in [
            (LOCAL, 1, "local_required"),
            (
                "constraints.cloud = \"forbidden\"\n[providers.cloud]\nkind = \"unbuilt\"",
                1,
                "forbidden",
            ),
            ("offline = true", 1, "offline"),
            ("[constraints", 2, file),
            ("[constraint]\ncloud = \"forbidden\"", 2, "unknown field `constraint`"),
            (
                "[providers.b]\nkind = \"local-text\"\noffline = true",
                2,
                "line 3: `offline` has no effect",
            ),
        ] {
            let home = Home::new(&named);
            home.write(file, floor);
            for args in [&["ask", "Hi"][..], &["ask", "Hi", "--config", "config.toml"]] {
                let ran = home.run(args, "").expect(status);
                assert!(ran.stderr.contains(cause), "{floor}: {ran}");
            }
        }
        let home = Home::new(&named);
        home.write(&format!("{file}/a-folder-cannot-be-read"), "");
        assert!(home.run(&["ask", "Hi"], "").expect(2).stderr.contains(file));
    }
    assert!(cloud.requests.try_recv().is_err());
    Home::new(&named).run(&["ask", "Hi"], "").expect(0);
}

#[test]
fn providers_names_the_files_and_the_tightest_floor() {
    let home = Home::new("builtin = false\nconstraints.privacy = \"local_preferred\"");
    home.write(USER, format!("builtin = false\n{LOCAL}"));
    home.write(MACHINE, "offline = true\nconstraints.cloud = \"forbidden\"");
    let [user, machine] = [USER, MACHINE].map(|name| home.path(name).display().to_string());
    let floor = "Floor: privacy = local_required, cloud = forbidden, offline";
    assert_eq!(
        home.run(&["providers"], "").expect(0).stderr,
        format!("Configuration: config.toml, with the floor of {user} and {machine}\n{floor}\n")
    );
    assert_eq!(
        run(home.command(&["providers"]).env_remove("NEARSIDE_CONFIG"), "").expect(0).stderr,
        format!("Configuration: {user}, with the floor of {machine}\n{floor}\n")
    );

    home.write("config.toml", "constraints.cloud = \"required\"");
    let opposed = home.run(&["providers"], "").expect(2);
    assert!(
        opposed.stderr.contains(&format!("the opposite of the constraints in {user}")),
        "{opposed}"
    );
}

#[test]
fn offline_in_a_file_stops_a_download() {
    let (home, hub) = (Home::new("offline = true"), Server::fails());
    for args in [&["models", "pull", "owner/name"][..], &["prepare", "--allow-download"]] {
        let mut command = home.command(args);
        let ran = run(command.env("HF_ENDPOINT", &hub.url).env("NEARSIDE_CACHE", "cache"), "");
        assert!(ran.to_string().contains("offline") && hub.requests.try_recv().is_err(), "{ran}");
    }
}
