from keine_tui.cli.main import run

run()
