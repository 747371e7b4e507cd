"""Rules for the annotations of Google-style APIs, which Google's API Improvement Proposals (AIPs) define."""
