"""Rules for the annotations of Google-style APIs, after the AIPs."""
