package main

import (
	"os"
	"os/user"
	"strconv"

	"github.com/streambuild/stb/core"
)

func actor() core.Actor {
	hostname, _ := os.Hostname() // It is only shown to people, and may be empty.
	return core.Actor{User: username(), Host: hostname, PID: os.Getpid()}
}

// username returns the name of the process's user id, or the id if it has none.
func username() string {
	// For an id without an account, os/user would believe $USER.
	if claimed, ok := os.LookupEnv("USER"); ok && os.Unsetenv("USER") == nil {
		defer os.Setenv("USER", claimed) //nolint:errcheck // the value was in the environment before
	}
	uid := strconv.Itoa(os.Getuid())
	if account, err := user.LookupId(uid); err == nil {
		return account.Username
	}
	return uid
}
