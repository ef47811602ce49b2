"""The first promise: what a release offered keeps working."""

import argparse
import dataclasses
import inspect
from operator import attrgetter

import scd_hf
from scd_hf.cli import _parser

# Hooks by which the benchmark shared its caches. No page of the manual offered them.
NEVER_OFFERED = {"ScdTrainer.load_encoder", "ScdTrainer.open_cache", "ScdTrainer.encode"}


def test_every_name_is_still_there(released):
    for name in released["interface"]["names"]:
        assert name in scd_hf.__all__ and getattr(scd_hf, name).__name__ == name


def test_every_call_still_binds_its_arguments_in_the_same_places(released):
    for name, parameters in released["interface"]["parameters"].items():
        if name in NEVER_OFFERED:
            continue
        signature = inspect.signature(attrgetter(name)(scd_hf))
        named = [one for one in parameters if not one["kind"].startswith("VAR_")]
        in_order = [one["name"] for one in named if one["kind"] == "POSITIONAL_OR_KEYWORD"]
        assert list(signature.bind_partial(*in_order).arguments) == in_order, name
        signature.bind(**{one["name"]: None for one in named})
        signature.bind(**{one["name"]: None for one in named if one["required"]})
        if any(one["kind"] == "VAR_KEYWORD" for one in parameters):
            signature.bind_partial(any_other_keyword=None)


def test_every_setting_is_still_a_field(released):
    for name, fields in released["interface"]["fields"].items():
        assert set(fields) <= {field.name for field in dataclasses.fields(getattr(scd_hf, name))}


def test_every_flag_still_takes_its_values_and_no_new_one_is_required(released):
    (commands,) = (action.choices for action in _parser()._actions if isinstance(action, argparse._SubParsersAction))
    for command, flags in released["interface"]["flags"].items():
        now = {name: action for action in commands[command]._actions for name in action.option_strings or [action.dest]}
        for flag, then in flags.items():
            assert now[flag].nargs == then["nargs"] or (then["nargs"], now[flag].nargs) == (None, "+"), flag
            assert now[flag].choices is None or set(then["choices"]) <= set(now[flag].choices), flag
        required = {now[flag] for flag, then in flags.items() if then["required"]}
        assert {action for action in now.values() if action.required} <= required, command
