//go:build !linux

package host

import "syscall"

// isolation keeps signals to the host's process group from the plugin.
func isolation() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
