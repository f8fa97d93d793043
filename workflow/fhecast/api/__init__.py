"""What each command and public function does: arguments in, tables out."""
