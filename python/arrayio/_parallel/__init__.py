"""Stores Dask arrays in a file whose writer stays in the client's process.

Each task (`tasks`) encodes one block and calls the writer's `Intake`: directly in the client's own process, over a
local socket on its machine (`sockets`), and through the distributed scheduler from anywhere else (`relay`). `job`
builds the graph and runs those services. `watch` and `plugin` notice the failure of a job that nobody waits for.
"""
