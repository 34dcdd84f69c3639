#!/usr/bin/env bash
# The playback that macOS and Windows get by default, here on ALSA.
set -euo pipefail

cargo test --package nearside-audio --features rodio --test it playback -- --ignored
