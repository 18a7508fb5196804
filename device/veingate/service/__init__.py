"""The door process. `door_process` wires every part, and nothing else looks a part up.

Three threads last as long as the process: the relay loop, the event loop and the store's writer.
"""
