# Every foray process reads this file. Its keys are the names of flags: see foray serve --help.
model: none
