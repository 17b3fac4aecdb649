"""Drives a broker with stomp.py, and prints what it received. Arguments: port, version, and a CA file for TLS."""
import json
import queue
import ssl
import sys

import stomp

port, version, *ca = sys.argv[1:]
address = [("127.0.0.1", int(port))]
inbox = queue.Queue()


class Listener(stomp.ConnectionListener):
    def on_message(self, frame):
        inbox.put(frame)

    on_error = on_message


kind = {"1.0": stomp.Connection10, "1.1": stomp.Connection11, "1.2": stomp.Connection12}[version]
connection = kind(address)
if ca:
    # stomp.py reads and writes from two threads. With any server, a write is lost if it meets a session ticket of TLS 1.3.
    stomp.transport.DEFAULT_SSL_VERSION = ssl.PROTOCOL_TLSv1_2
    connection.set_ssl(address, ca_certs=ca[0])
connection.set_listener("", Listener())
connection.connect(wait=True, headers={"client-id": "python"})


def receive():
    frame = inbox.get(timeout=20)
    print(json.dumps({"body": frame.body, **frame.headers}))
    return frame


def naming(frame):
    """What ack() and nack() take in this version."""
    names = {"1.0": ["message-id"], "1.1": ["message-id", "subscription"], "1.2": ["ack"]}[version]
    return [frame.headers[name] for name in names]


connection.subscribe("/topic/plant.>", id="hot", headers={"selector": "temp > 90"})
connection.send("/topic/plant.press", "cool", temp=9)
connection.send("/topic/plant.press", "뜨겁다", temp=120, note="at 10:30")
receive()

connection.subscribe("/queue/jobs", id="jobs", ack="client-individual")
for body, finish in [("aborted", connection.abort), ("committed", connection.commit)]:
    transaction = connection.begin()
    connection.send("/queue/jobs", body, transaction=transaction, persistent="true")
    finish(transaction)
job = receive()
if version != "1.0":
    connection.nack(*naming(job))
    job = receive()
connection.ack(*naming(job))
connection.disconnect()
