# shellcheck shell=bash
# People's speech with its transcripts, and music, from Debian's packages; and ffmpeg to save them in
# other formats. The packages are only unpacked, since one would install a telephone exchange.
apt_install ffmpeg
export RECORDINGS=$TOOLS/recordings
if [[ ! -d $RECORDINGS ]]; then
    packages=$(mktemp -d)
    (
        cd "$packages" || exit
        names=(pocketsphinx-testdata asterisk-moh-opsound-g722 asterisk-core-sounds-{en,es,fr,it,ru}{,-g722})
        apt-get download --quiet=2 "${names[@]}" || { apt-get update --quiet=2 && apt-get download --quiet=2 "${names[@]}"; }
        for package in *.deb; do dpkg --extract "$package" .; done
    )
    "$CLIENTS_PYTHON" crates/provider-encoder/tests/recordings.py "$packages/usr/share" "$packages/recordings"
    mv "$packages/recordings" "$RECORDINGS"
    rm -r "$packages"
fi
