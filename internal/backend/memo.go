package backend

import "sync"

// Memo answers each key once, for lookups that many objects of one command share.
// The zero value is ready.
type Memo[K comparable, V any] struct {
	mutex   sync.Mutex
	answers map[K]func() (V, error)
}

// Get returns the first answer of lookUp for the key, a failure included.
func (m *Memo[K, V]) Get(key K, lookUp func() (V, error)) (V, error) {
	m.mutex.Lock()
	if m.answers == nil {
		m.answers = map[K]func() (V, error){}
	}
	if m.answers[key] == nil {
		m.answers[key] = sync.OnceValues(lookUp)
	}
	answer := m.answers[key]
	m.mutex.Unlock()
	return answer()
}
