"""Python functions as tools."""

from toolhost.tools.python.collecting import collect_tools
from toolhost.tools.python.decorator import tool
from toolhost.tools.python.runtime import PythonTool, ToolContext

__all__ = ["PythonTool", "ToolContext", "collect_tools", "tool"]
