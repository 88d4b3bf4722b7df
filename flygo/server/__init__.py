"""HTTP, websocket, jobs and access control."""
