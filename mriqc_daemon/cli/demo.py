import logging

import click

from mriqc_daemon.cli.options import port_options


@click.command()
@port_options
@click.option("--once", is_flag=True, help="Exit when every report has been delivered.")
def demo(dicom_port: int | None, http_port: int | None, once: bool) -> None:
    """Run the node with a simulated scanner and PACS."""
    from mriqc_daemon.cli.printing import print_verdict
    from mriqc_daemon.demo.show import run_demo
    from mriqc_daemon.logs import silence_libraries

    silence_libraries()
    logging.disable(logging.WARNING)
    run_demo(dicom_port, http_port, stay=not once, say=click.echo, show=print_verdict)
