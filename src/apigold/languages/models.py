"""The models of all languages, in the order in which reports list the languages."""

from importlib import import_module

from apigold.languages import LANGUAGES
from apigold.languages.scope import Model

MODELS: list[Model] = [import_module(f"apigold.languages.{language}.model").MODEL for language in LANGUAGES]
