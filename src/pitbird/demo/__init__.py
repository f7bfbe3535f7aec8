"""A small web app to try pitbird on, which can be broken and can drift on command."""
