"""Test results as JUnit XML, which CI services show."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Case(NamedTuple):
    suite: str
    name: str
    seconds: float
    failure: str
    """Empty if it passed."""
    file: str = ""


def junit_xml(cases: Iterable[Case]) -> str:
    suites = defaultdict(list)
    for case in (listed := list(cases)):
        suites[case.suite].append(case)
    root = Element("testsuites", _totals("toolhost", listed))
    for name, members in suites.items():
        suite = SubElement(root, "testsuite", _totals(name, members))
        for case in members:
            about = {"classname": name, "name": case.name, "time": f"{case.seconds:.3f}"}
            element = SubElement(suite, "testcase", about | ({"file": case.file} if case.file else {}))
            if case.failure:
                SubElement(element, "failure", message=case.failure.partition("\n")[0]).text = case.failure
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{_NOT_IN_XML.sub("?", tostring(root, "unicode"))}\n'


def _totals(name: str, cases: list[Case]) -> dict[str, str]:
    failures, seconds = sum(bool(case.failure) for case in cases), sum(case.seconds for case in cases)
    return {"name": name, "tests": str(len(cases)), "failures": str(failures), "time": f"{seconds:.3f}"}
