"""The language server, as a process, through a real client."""

import asyncio
import json
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from sesc.diagnostics import Source
from sesc.editor.checking import diagnose
from sesc.editor.completion import completions
from sesc.editor.names import declaration_of, word_at

ROOT = Path(__file__).resolve().parents[2]
FILES = {
    "ses/Shop.ses": """From the floor perspective, Shop is made of Till and Bell!
Till can be Fast or Slow in speed!
From the floor perspective, Till sends Sale to Bell!
""",
    "pes/Shop.pes": "pruned from Shop.ses!\nselect Fast from speed for Till!\n",
    "dnl/Till.dnl": """// Sells once a minute.
use sold with type int!
to start hold in Selling for time 1!
after Selling output Sale!
from Selling go to Selling and set sold to sold + 1!
""",
    "dnl/Bell.dnl": "to start passivate in Quiet!\nwhen in Quiet and receive Sale go to Quiet!\n",
}


@pytest.fixture
def project(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path.resolve()


class Editor:
    def __init__(self, project):
        self.project, self.client, self.said = project, LanguageClient("editor", "1"), {}
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.said.update({params.uri: params.diagnostics})
        )

    def uri(self, name):
        return (self.project / name).as_uri()

    def open(self, name):
        item = types.TextDocumentItem(self.uri(name), "sesc", 1, FILES[name])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def retype(self, name, text):
        self.said.clear()
        document = types.VersionedTextDocumentIdentifier(2, self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def diagnostics(self, name):
        while self.uri(name) not in self.said:
            await asyncio.sleep(0.02)
        return self.said[self.uri(name)]

    def at(self, name, line, column):
        document = types.TextDocumentIdentifier(self.uri(name))
        return {"text_document": document, "position": types.Position(line, column)}


@asynccontextmanager
async def editing(project):
    editor = Editor(project)
    await editor.client.start_io(sys.executable, "-m", "sesc", "lsp")
    try:
        async with asyncio.timeout(120):
            await editor.client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
            editor.client.initialized(types.InitializedParams())
            yield editor
    finally:
        await editor.client.shutdown_async(None)
        editor.client.exit(None)
        await editor.client.stop()


def test_a_session_in_an_editor(project):
    async def session():
        async with editing(project) as editor:
            client, till, pes = editor.client, "dnl/Till.dnl", "pes/Shop.pes"
            for name in (till, pes, "ses/Shop.ses"):
                editor.open(name)
            assert [*await editor.diagnostics("ses/Shop.ses"), *editor.said[editor.uri(pes)]] == []

            # Columns count UTF-16 units, and nothing has been saved.
            editor.retype(till, FILES[till].replace("\n", "\r\n") + "/*😀*/ after Selling outpt X!")
            [error] = await editor.diagnostics(till)
            assert (error.range.start, error.range.end.character) == (types.Position(5, 21), 26)
            assert (error.code, "output" in error.message) == ("unexpected-word", True)
            [elsewhere] = await editor.diagnostics(pes)
            assert elsewhere.related_information[0].location.uri == editor.uri(till)
            await editor.diagnostics("ses/Shop.ses")

            editor.retype(till, FILES[till] + "when in ")
            offered = await client.text_document_completion_async(
                types.CompletionParams(**editor.at(till, 5, 8))
            )
            assert {"Selling": "state"}.items() <= {x.label: x.detail for x in offered}.items()
            hover = await client.text_document_hover_async(
                types.HoverParams(**editor.at(till, 4, 37))
            )
            assert hover.contents.value == "variable sold, in Till.dnl:2\n\nuse sold with type int!"
            place = await client.text_document_definition_async(
                types.DefinitionParams(**editor.at(pes, 1, 8))
            )
            assert (place.uri, place.range.start) == (
                editor.uri("ses/Shop.ses"),
                types.Position(1, 12),
            )
            nowhere = types.HoverParams(**editor.at("notes.txt", 0, 0))
            assert await client.text_document_hover_async(nowhere) is None

            await editor.diagnostics("ses/Shop.ses")
            editor.said.clear()
            closed = types.TextDocumentIdentifier(editor.uri(till))
            client.text_document_did_close(types.DidCloseTextDocumentParams(closed))
            assert [*await editor.diagnostics(till), *await editor.diagnostics(pes)] == []

    asyncio.run(session())


@pytest.mark.parametrize(
    ("name", "typed", "some", "none"),
    [
        ("dnl/Till.dnl", "", {"when", "hold", "use"}, {"made"}),
        ("dnl/Till.dnl", "from Selling g", {"go", "if"}, {"Selling", "use"}),
        ("dnl/Till.dnl", "from Selling go to ", {"Selling"}, {"sold", "Sale"}),
        ("dnl/Till.dnl", "hold in Idle for time 1 + ", {"sold"}, {"when"}),
        ("ses/Shop.ses", "From the floor perspective, Till is ", {"made", "like"}, {"sends"}),
        ("ses/Shop.ses", "From the floor perspective, Till sends ", {"Sale"}, {"Bell"}),
        ("ses/Shop.ses", "M is an ", {"acceptor"}, {"made"}),
        ("ses/Shop.ses", "if select ", {"Fast", "Slow"}, {"Till"}),
        ("pes/Shop.pes", "select Slow from ", {"speed"}, {"Fast"}),
        ("dnl/Till.dnl", "// when in ", set(), {"Selling", "when"}),
        ("dnl/Till.dnl", "initialize variables <% ", set(), {"sold", "when"}),
    ],
)
def test_completion(name, typed, some, none, project):
    (project / name).write_text(text := FILES[name] + typed)
    offered = completions(project / name, len(text)).keys()
    assert (some - offered, none & offered) == (set(), set())


@pytest.mark.parametrize(
    ("name", "before", "place"),
    [
        ("ses/Shop.ses", "made of Ti", "dnl/Till.dnl:1:1"),
        ("ses/Shop.ses", "sends Sa", "dnl/Till.dnl:4:22"),
        ("pes/Shop.pes", "from sp", "ses/Shop.ses:2:29"),
        ("dnl/Till.dnl", "go to Se", "dnl/Till.dnl:3:18"),
        ("dnl/Till.dnl", "from Selling g", None),
    ],
)
def test_definitions(name, before, place, project):
    word = word_at(Source.read(project / name), FILES[name].index(before) + len(before))
    found = declaration_of(word, project / name)
    assert (found and str(found.span)) == (place and f"{project}/{place}")


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("dnl/Lone.dnl", "to start passivate in A! from A go to B!", "unknown-state"),
        (
            "pes/Shop.pes",
            "pruned from Shop.ses! select Quick from speed for Till!",
            "unknown-option",
        ),
        ("elsewhere/deep/Lone.pes", "select!", "sentence-cut-short"),
    ],
)
def test_each_kind_of_file_is_checked(name, text, code, project):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_text(text)
    assert [each.code for each in diagnose(project / name)] == [code]


def test_the_highlighting_knows_every_keyword():
    rules = "".join(file.read_text() for file in (ROOT / "grammar").glob("*.lark"))
    rules = re.sub(r"(?m)^\s*//.*", "", rules)
    words = re.findall(r'"([A-Za-z]+)"', rules) + re.findall(r": /([a-z]+?)(?:s\?)?\\b", rules)
    keywords = {word.lower() for word in words} - {"a", "an", "the"}
    textmate = json.loads((ROOT / "editors/vscode/sesc.tmLanguage.json").read_text())
    [pattern] = [
        x["match"] for x in textmate["patterns"] if x.get("name") == "keyword.control.sesc"
    ]
    assert {word for word in keywords if not re.fullmatch(pattern, word)} == set()
    assert keywords - {*(ROOT / "editors/vim/syntax/sesc.vim").read_text().split()} == set()
