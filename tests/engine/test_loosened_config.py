"""A break that passes only because the branch changed the config is named, with the setting."""

import pytest

LOOSENED = "pass because this branch changes"
RENAMED = "int64 total = 1; string notes = 2;"


def on_branch(branch, config, fields):
    branch.write("apigold.toml", f'sources = ["proto"]\n{config}')
    branch.order(fields)


@pytest.mark.parametrize(
    ("config", "fields", "named"),
    [
        ('level = "wire"', RENAMED, "`level`: shop.Order.notes [field-renamed]"),
        ('level = "wire"\ndirection = "backward"', RENAMED, "`level`: shop.Order.notes"),
        ('level = "wire"\n[severity]\n"*" = "info"', RENAMED, "`level` and `severity`: shop.Order.notes"),
        ('languages = ["java"]', "optional int64 total = 1; string note = 2;", "`languages`: shop.Order.total"),
        ('[[overrides]]\nsymbols = ["shop.*"]\nlevel = "wire"', RENAMED, "`overrides`: shop.Order.notes"),
    ],
)
def test_it_names_the_break_and_the_setting(branch, config, fields, named):
    on_branch(branch, config, fields)
    branch.run("--update").expect(0)
    branch.run("--against", "main").expect(0, f"{LOOSENED} {named}")


def test_a_setting_that_the_base_has_too_is_no_news(branch):
    on_branch(branch, 'level = "wire"', "int64 total = 1; string note = 2;")
    base = branch.commit()
    on_branch(branch, 'level = "wire"\ndirection = "backward"', RENAMED)
    assert LOOSENED not in branch.run("--against", base).expect(3).err


def test_a_flag_is_not_the_branch_s_doing(branch):
    branch.order(RENAMED)
    assert LOOSENED not in branch.run("--against", "main", "--level", "wire").expect(3).err


def test_a_base_whose_config_cannot_be_read_is_said(branch):
    branch.write("apigold.toml", "level = ")
    base = branch.commit()
    on_branch(branch, 'level = "wire"', RENAMED)
    branch.run("--against", base).expect(3, "cannot tell whether this branch loosens the config")
