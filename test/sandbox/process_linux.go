package sandbox

import "syscall"

// tiedToParent ends a server even when its parent is killed outright. Its own
// process group keeps a Ctrl-C meant for the parent from reaching it first.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
