"""Every setting, each declared once.

A member of a group below is a setting: its name is the API's option and, with dashes, the config's key. The config
reader, the command line's parser, the API and the reference page all follow from these declarations.
"""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from apigold.base.results import DIRECTIONS, LEVELS
from apigold.languages import LANGUAGES
from apigold.project import values
from apigold.project.datasets import Dataset, read_datasets
from apigold.project.overrides import Override, read_overrides

_ALL = ("check", "diff", "dump", "history", "init")
_JUDGING = ("check", "diff", "init")


class Spec(NamedTuple):
    """How a setting is written. One with no `flags` is for the config file only; `commands` take the flags."""

    read: values.Reader
    help: str
    flags: str = ""
    metavar: str = ""
    commands: tuple[str, ...] = _ALL
    adds: bool = False  # The flag adds to the config's list, and does not replace it.


class SchemaSettings(NamedTuple):
    """Which files are the schema. Paths are absolute."""

    sources: Annotated[tuple[str, ...], Spec(values.paths, "the schema; inferred if it is not set")] = ()
    import_paths: Annotated[
        tuple[values.ImportRoot, ...],
        Spec(values.import_roots, "also look up imports here", "-I --import-path", "[PREFIX=]DIR"),
    ] = ()
    include: Annotated[
        tuple[str, ...], Spec(values.strings, "guard only these files, by import name", "--include", "GLOB")
    ] = ()
    exclude: Annotated[
        tuple[str, ...],
        Spec(values.strings, "do not guard these files, by import name or by path", "--exclude", "GLOB"),
    ] = ()
    # These two are no settings. The goldens' folder has the pins, and `init` pins even what no lock file names.
    goldens_folder: str = ""
    pins_everything: bool = False
    given_as_flags: tuple[str, ...] = ()  # Which of `include` and `exclude` hold for this run only.


class GoldenSettings(NamedTuple):
    """Where the goldens are, and how they are matched with the schema."""

    goldens: Annotated[str, Spec(values.path, "where the goldens live", "--goldens", "DIR")] = "goldens"
    aliases: Annotated[
        Mapping[str, str],
        Spec(values.aliases, "goldens named PREFIX.X describe PACKAGE.X", "--alias", "GOLDEN_PREFIX=PACKAGE"),
    ] = {}
    existing_only: Annotated[
        bool,
        Spec(
            values.switch, "check and refresh the goldens that exist, and create none", "--existing-only", "", _JUDGING
        ),
    ] = False


class Policy(NamedTuple):
    """How much each change matters."""

    level: Annotated[
        str, Spec(values.one_of(LEVELS), "fail on breaks up to this level", "--level", "wire|json|source", _JUDGING)
    ] = "source"
    direction: Annotated[
        str,
        Spec(
            values.one_of((*DIRECTIONS, "both")),
            "fail on data that is misread this way; backward is old data, new reader",
            "--direction",
            "backward|forward|both",
            _JUDGING,
        ),
    ] = "both"
    languages: Annotated[
        tuple[str, ...],
        Spec(
            values.each_of(LANGUAGES),
            "whose generated code matters; if it is not set, all that buf.gen.yaml does not rule out",
            "--language",
            "NAME",
            _JUDGING,
        ),
    ] = ()
    options: Annotated[
        Mapping[str, str],
        Spec(values.option_contracts, "by an option's name: `frozen`, `may-grow`, `may-shrink` or `free`"),
    ] = {}
    severity: Annotated[
        Mapping[str, str], Spec(values.severities, '`error`, `warning` or `info`, by rule; `"*"` is every break')
    ] = {}
    overrides: Annotated[tuple[Override, ...], Spec(read_overrides, "other settings for a part of the schema")] = ()


class GitSettings(NamedTuple):
    """What the schema is judged against, besides the goldens beside it."""

    against: Annotated[
        tuple[str, ...],
        Spec(
            values.git_refs,
            "judge against this branch, tag or commit, or `release/*`, or `latest:v*`",
            "--against",
            "REF",
            ("check",),
        ),
    ] = ()
    moved_from: Annotated[
        str,
        Spec(
            values.path, "where the base has these goldens, if apigold cannot tell", "--moved-from", "DIR", ("check",)
        ),
    ] = ""


class DataSettings(NamedTuple):
    """What is really stored."""

    data: Annotated[
        tuple[Dataset, ...],
        Spec(
            read_datasets,
            "stored records to read under both versions",
            "--data",
            "MESSAGE=GLOB",
            ("check", "diff"),
            adds=True,
        ),
    ] = ()


class Settings(NamedTuple):
    """`given_sources` were named for this run, and stand in for the project's own.

    `project` is the config's folder. The config's top level is a project with no `name`, and `others` are its
    `[[projects]]`.
    """

    project: str
    config_file: str | None
    given_sources: tuple[str, ...]
    schema: SchemaSettings
    store: GoldenSettings
    policy: Policy
    git: GitSettings
    stored: DataSettings
    name: str = ""
    goldens_of_all: tuple[str, ...] = ()  # The goldens folder of each project of the config, the top one first.
    others: tuple["Settings", ...] = ()
    all_goldens: tuple[str, ...] = ()  # The folders of all the config's projects.
    shows_values: bool = False  # Whether reports and errors may quote stored records.
    staged: bool = False  # Whether the run reads git's index and not the working tree.
    chosen_level: str | None = None  # The level that a flag asked for, even if it is the default.

    @property
    def projects(self) -> list["Settings"]:
        return [self._replace(others=()), *self.others]


GROUPS: dict[str, Any] = {
    "schema": SchemaSettings,
    "store": GoldenSettings,
    "policy": Policy,
    "git": GitSettings,
    "stored": DataSettings,
}


class Setting(NamedTuple):
    """One row of the table that the groups above amount to."""

    name: str
    group: str
    default: Any
    spec: Spec

    @property
    def key(self) -> str:
        return self.name.replace("_", "-")

    def value_in(self, settings: Settings) -> Any:
        return getattr(getattr(settings, self.group), self.name)


SETTINGS = {
    name: Setting(name, group_name, group._field_defaults[name], annotation.__metadata__[0])
    for group_name, group in GROUPS.items()
    for name, annotation in group.__annotations__.items()
    if hasattr(annotation, "__metadata__")
}


def settings_with_flags(command: str) -> list[Setting]:
    return [setting for setting in SETTINGS.values() if setting.spec.flags and command in setting.spec.commands]
