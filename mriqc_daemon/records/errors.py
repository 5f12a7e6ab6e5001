"""The one error that is shown to people."""


class UserError(Exception):
    """Something the user can mend. The message is one line that names the cause.

    Messages reach logs and results, so they never hold a patient's name or ID.
    """
