"""The Flask application."""

from flask import Flask

from mriqc_daemon.pipeline.node import Node


def create_app(node: Node) -> Flask:
    return Flask(__name__)
