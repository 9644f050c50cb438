"""On a page, an error points to a control, and never to a Python argument or a flag."""

import ast
import re

import pytest

from milviz.io.roles import ROLES
from milviz.ui.text import for_page
from tests.browser import ROOT


def messages_with_flags():
    for path in (ROOT / "milviz").rglob("*.py"):
        if path.parent.name not in ("cli", "ui"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                text = node.value if isinstance(node, ast.Constant) else None
                if isinstance(text, str) and (named := re.search(r"\((\w+)=[^()]*--\w", text)):
                    yield named[1], text


def test_every_message_that_names_a_flag_names_a_control_on_a_page():
    messages = list(messages_with_flags())
    assert len(messages) > 20
    for argument, message in messages:
        shown = for_page(message)
        assert "--" not in shown and f"{argument}=" not in shown
        assert ("Check the columns" in shown) == (argument in ROLES), message


@pytest.mark.parametrize(
    ("here", "shown"),
    [("Bags", "Choose (“Positive class”)."), ("", "Choose (“Positive class”, on the Bags page).")],
)
def test_the_page_is_named_unless_the_user_is_on_it(here, shown):
    assert for_page("Choose (positive=, --positive).", here) == shown
