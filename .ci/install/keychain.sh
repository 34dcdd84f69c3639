# shellcheck shell=bash
# A real Secret Service on a private bus, a client to put a key into it, and `script`, for a terminal.
apt_install bsdutils dbus gnome-keyring libsecret-tools
