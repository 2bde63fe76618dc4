"""Turns the operations of an OpenAPI file into ordinary script tools."""

from toolhost.tools.from_openapi.api import Api, ApiListing
from toolhost.tools.from_openapi.importer import Choices, CreatedTool, create_tools

__all__ = ["Api", "ApiListing", "Choices", "CreatedTool", "create_tools"]
