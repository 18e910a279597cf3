"""Errors for a Python program name the function's own arguments, where a command's name its options."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, ParamSpec, TypeVar

from calfold.base.errors import InputError
from calfold.base.names import suggest_name
from calfold.config.loading import as_plain_values
from calfold.read.options import ReadOptions

P = ParamSpec("P")
T = TypeVar("T")

_READ_OPTIONS = [field.name for field in fields(ReadOptions)]
_SWITCHES = {  # options that take no value on the command line
    "--interpolate": "interpolate=True",
    "--day-first": "day_first=True",
    "--month-first": "day_first=False",
    "--year-first": "year_first=True",
}


def read_options(keywords: Mapping[str, Any]) -> ReadOptions:
    """Return a function's further keywords as the options for reading, or refuse one that is none."""
    for name in keywords:
        if name not in _READ_OPTIONS:
            raise InputError(f'There is no argument "{name}". {suggest_name(name, _READ_OPTIONS)}')
    return ReadOptions(**as_plain_values(keywords))


def reworded(wording: Mapping[str, str]) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Return a decorator that replaces these phrases in a function's errors, where they stand as words."""
    longest_first = sorted(wording, key=len, reverse=True)
    # A user's own text is quoted, and stays as it is.
    phrases = re.compile(rf"(?<![\w\"-])({'|'.join(map(re.escape, longest_first))})(?!\B\w|[\"-])")

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> T:
            try:
                return function(*arguments, **keywords)
            except InputError as error:
                error.args = (phrases.sub(lambda found: wording[found[0]], str(error)),)
                raise

        return call

    return decorate


def naming_arguments(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function's errors say `header_row`, and so on, where its command's say `--header-row`."""
    names = [*inspect.signature(function).parameters, *_READ_OPTIONS]
    wording = {"--" + name.replace("_", "-"): f"`{name}`" for name in names}
    wording |= {option: f"`{argument}`" for option, argument in _SWITCHES.items()}
    return reworded(wording)(function)
