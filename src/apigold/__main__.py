from apigold.cli import run

run()
