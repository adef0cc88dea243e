package sandbox

import (
	"context"
	"strconv"
)

// StartMoto runs moto until the cluster stops, and returns its URL.
func (c *Cluster) StartMoto(ctx context.Context) (string, error) {
	addresses, err := freeAddresses(ctx, 1)
	if err != nil {
		return "", err
	}
	address := addresses[0]
	return "http://" + address.String(), c.run(ctx, "moto_server", func() error { return dial(ctx, address) }, "-H", address.IP.String(), "-p", strconv.Itoa(address.Port))
}
