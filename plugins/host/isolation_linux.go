package host

import "syscall"

// isolation keeps signals to the host's process group from the plugin. SIGTERM
// at the host's death ends a plugin that hangs before it watches its lifeline;
// one that does watch it ignores the signal, and cleans up.
func isolation() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
