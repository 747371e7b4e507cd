"""`apigold dump`: the golden of one message."""

from apigold.base.errors import ApigoldError, did_you_mean
from apigold.engine.aliases import real_name
from apigold.files import text
from apigold.project.settings import Settings
from apigold.project.workspace import Workspace
from apigold.sources.load import load_schema
from apigold.store import names
from apigold.store.golden_format import with_subject


def dump(message: str, settings: Settings, workspace: Workspace) -> str:
    schema = load_schema(settings.given_sources, workspace.disk, settings.schema, workspace)
    message = message.removeprefix(".")
    for name in filter(None, (message, real_name(message, settings.store.aliases))):
        if (path := names.message_path(name)) in schema.digests and names.is_message_path(path):
            if path in schema.reservation_conflicts:
                raise ApigoldError(f"{schema.label(path)}: does not compile: it uses a number or name that it reserves")
            schema.body(path)
            golden = schema.read(path)
            return text.decode(golden if name == message else with_subject(golden, message))
    known = [names.subject_of(path) for path in schema.digests if names.is_message_path(path)]
    namesakes = [name for name in known if name.endswith(f".{message}")]
    hint = f"; did you mean {min(namesakes)}?" if namesakes else did_you_mean(message, known)
    raise ApigoldError(f"the schema has no message {message}{hint}")
