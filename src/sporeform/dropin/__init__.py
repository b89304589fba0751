"""What lets scripts that import ``mindspore`` run on sporeform."""
