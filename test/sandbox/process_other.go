//go:build !linux

package sandbox

import "syscall"

// Only Linux can end a child when its parent is killed; elsewhere Stop does it.
func tiedToParent() *syscall.SysProcAttr { return nil }
