# espeak-ng, a sound server to play into, its players, and ALSA's headers for the rodio feature.
apt_install espeak-ng pulseaudio pulseaudio-utils alsa-utils libasound2-plugins libasound2-dev pkg-config
# Decoders that share no code with our encoders.
apt_install flac mpg123
