#!/bin/sh
# Installs Gradle and Bazel into the folder $1, and Maven and Go into the system. Needs Debian 12 and micromamba.
set -eu
DEBIAN="maven libmaven-dependency-plugin-java junit4 golang-go"
if ! dpkg -s $DEBIAN > /dev/null 2>&1; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -q
  $sudo apt-get install -y -q --no-install-recommends $DEBIAN
fi
mkdir -p "$1"
for tool in gradle=9 bazel=9; do
  micromamba create -y -q -p "$(cd "$1" && pwd)/${tool%=*}" -c conda-forge "$tool"
done
