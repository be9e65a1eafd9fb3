"""XML as a tree that knows its lines, read without expanding entities or loading a DTD."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from fstslu.errors import InputError


def read_xml(data: bytes, name: str, usual_encoding: str) -> tuple[Element, dict[Element, str]]:
    """The root, and each element's `file:line`. `usual_encoding` is for what is not UTF-8 and names none."""
    parser, builder, places = expat.ParserCreate(_encoding(data, usual_encoding)), TreeBuilder(), {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        places[builder.start(tag, attributes)] = f"{name}:{parser.CurrentLineNumber}"

    def refuse(entity: str, *_: object) -> None:
        cause = (
            f"the XML entity {entity!r} is refused, since entities can expand without limit; write its text"
        )
        raise InputError(f"{name}:{parser.CurrentLineNumber}", cause)

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    # Defaults declared for attributes are copied to every element, which multiplies text as entities do.
    parser.specified_attributes = True
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise InputError(f"{name}:{error.lineno}", f"broken XML: {expat.ErrorString(error.code)}") from None
    except (LookupError, ValueError) as error:
        raise InputError(f"{name}:1", f"cannot read the declared encoding: {error}") from None
    return builder.close(), places


def _encoding(data: bytes, usual: str) -> str | None:
    """The encoding to impose. Editors that save a file as UTF-8 leave its old declaration in place."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return None if b"encoding" in data.partition(b">")[0].replace(b"\0", b"") else usual
    return "UTF-8"
