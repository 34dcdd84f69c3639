# shellcheck shell=bash
# A real Secret Service on a private bus, and a client to put a key into it.
apt_install dbus gnome-keyring libsecret-tools
