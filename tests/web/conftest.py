import socket
import threading
import time

import pytest
import uvicorn

import resight
from resight.web.server import create_app


@pytest.fixture
def served(site):
    """The address of the app, on loopback, with the token 'secret'."""
    with socket.create_server(("127.0.0.1", 0)) as listener, resight.Gallery(site) as gallery:
        port = listener.getsockname()[1]
        server = uvicorn.Server(uvicorn.Config(create_app(gallery, "secret", port), log_level="warning"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        while not server.started and thread.is_alive():
            time.sleep(0.01)
        yield f"http://127.0.0.1:{port}"
        server.should_exit = True
        thread.join()
