package history

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

const (
	extension   = ".jsonl"
	privateDir  = 0o700
	privateFile = 0o600
)

// Store is a directory of changes that many processes may use at once.
type Store struct {
	Dir string
	// The oldest changes are dropped beyond these limits.
	MaxEntries int
	MaxBytes   int64
}

// Default returns the user's own store.
func Default() (Store, error) {
	state, err := stateDir()
	if err != nil {
		return Store{}, fmt.Errorf("no directory for the history: %w; set XDG_STATE_HOME", err)
	}
	return Store{Dir: filepath.Join(state, "autoscale-plus", "history"), MaxEntries: 500, MaxBytes: 64 << 20}, nil
}

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		// %LocalAppData%, which unlike %AppData% does not roam.
		return os.UserCacheDir()
	case "darwin":
		return os.UserConfigDir()
	default:
		home, err := os.UserHomeDir()
		return filepath.Join(home, ".local", "state"), err
	}
}

func (s Store) path(id int) string { return filepath.Join(s.Dir, strconv.Itoa(id)+extension) }

// The lock has a file of its own, because on Windows a lock keeps readers out.
func (s Store) lock(id int) *flock.Flock {
	return flock.New(s.path(id)+".lock", flock.SetPermissions(privateFile))
}

func release(lock *flock.Flock) {
	// A lock that is left behind ends with the process, and its file is pruned.
	_ = lock.Unlock()
	_ = os.Remove(lock.Path())
}

// IDs returns the ID of each change, oldest first.
func (s Store) IDs() ([]int, error) {
	files, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the history: %w", err)
	}
	var ids []int
	for _, file := range files {
		stem, isEntry := strings.CutSuffix(file.Name(), extension)
		if id, err := strconv.Atoi(stem); isEntry && err == nil && id > 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// ErrNoSuchChange is a change that was never recorded, or has been dropped.
var ErrNoSuchChange = errors.New("no such change")

// Load reads one change.
func (s Store) Load(id int) (*Entry, error) {
	running := s.running(id)
	file, err := os.Open(s.path(id))
	var entry *Entry
	if err == nil {
		defer file.Close()
		entry, err = read(file)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errBlank):
		return nil, fmt.Errorf("change %d: %w; `history` lists the ones that are kept", id, ErrNoSuchChange)
	case err != nil:
		return nil, fmt.Errorf("cannot read change %d in %s: %w", id, s.path(id), err)
	}
	entry.ID, entry.Running = id, running
	return entry, nil
}

// After yields, oldest first, each change whose ID is above after, or the error
// that keeps it from being read.
func (s Store) After(after int) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		ids, err := s.IDs()
		if err != nil {
			yield(nil, err)
			return
		}
		for _, id := range ids {
			if id <= after {
				continue
			}
			if entry, err := s.Load(id); !errors.Is(err, ErrNoSuchChange) && !yield(entry, err) {
				return
			}
		}
	}
}

func (s Store) running(id int) bool {
	// Without O_CREATE, so that looking leaves nothing behind.
	probe := flock.New(s.lock(id).Path(), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// prune is best effort: a file that cannot be dropped now will be next time.
func (s Store) prune(ids []int) {
	var kept int
	var size int64
	for _, id := range slices.Backward(ids) {
		info, err := os.Stat(s.path(id))
		if err != nil {
			continue
		}
		kept, size = kept+1, size+info.Size()
		if kept > 1 && (kept > s.MaxEntries || size > s.MaxBytes) && !s.running(id) {
			_ = os.Remove(s.path(id))
			_ = os.Remove(s.lock(id).Path())
		}
	}
}
