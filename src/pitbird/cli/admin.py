"""`pitbird admin`: works on a server's data folder, whether the server runs or not."""

import click

from pitbird.cli import admin_accounts, admin_backups, admin_copy, admin_keys, admin_models, admin_projects


@click.group()
def command() -> None:
    """Look after a server's data folder."""


command.add_command(admin_accounts.token)
command.add_command(admin_accounts.invite)
command.add_command(admin_accounts.reset_password)
command.add_command(admin_projects.delete_project)
command.add_command(admin_backups.backup)
command.add_command(admin_backups.restore)
command.add_command(admin_copy.copy)
command.add_command(admin_keys.rotate_key)
command.add_command(admin_models.test_model)
