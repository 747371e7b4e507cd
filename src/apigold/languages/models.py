"""Every language's model."""

from apigold.languages import cpp, csharp, go, java, python, typescript

MODELS = (java.MODEL, go.MODEL, cpp.MODEL, csharp.MODEL, python.MODEL, typescript.MODEL)
