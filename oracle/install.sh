#!/bin/sh
# Installs the generators and runtimes into the folder $1, and Debian's into the system. Needs Debian 12, micromamba and npm.
set -eu
DEBIAN="g++ protoc-gen-go protoc-gen-go-grpc golang-google-protobuf-dev golang-google-grpc-dev
  protobuf-compiler-grpc-java-plugin libprotobuf-java libgoogle-gson-java libguava-java
  librust-prost-dev librust-prost-build-dev librust-prost-types-dev"
command -v javac > /dev/null || DEBIAN="$DEBIAN default-jdk-headless"
command -v cargo > /dev/null || DEBIAN="$DEBIAN cargo"

if ! dpkg -s $DEBIAN > /dev/null 2>&1; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -q
  $sudo apt-get install -y -q --no-install-recommends $DEBIAN
fi
mkdir -p "$1"
micromamba create -y -q -p "$(cd "$1" && pwd)/conda" -c conda-forge libprotobuf=7.35.1 libgrpc=1.83.1 go-nocgo
npm install --silent --prefix "$1" @bufbuild/protoc-gen-es@2.13.0 @bufbuild/protobuf@2.13.0 typescript@5
