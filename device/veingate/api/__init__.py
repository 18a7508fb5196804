"""Everything that can be asked of a running door, whatever carries the request.

Each subject has one module, with its requests, their roles, their typed replies and the class that
handles them. A handler runs in a thread of its own, so it may block or compute for long. Clients
import these modules too, so the parts that handlers are given are imported for type checking only.
"""
