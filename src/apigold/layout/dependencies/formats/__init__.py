"""Readers of the build files of Maven, Gradle and Bazel. They run nothing, and say what they could not work out."""
