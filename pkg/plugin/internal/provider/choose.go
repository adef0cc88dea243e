package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/autoscale-plus/kubectl-autoscale-plus/pkg/plugin/internal/cli"
)

// begin makes this the running command, and checks a provider that flags have chosen.
// It sends no request.
func (c *command[S]) begin(cmd *cobra.Command) error {
	c.running, c.Command = c, cmd
	for _, name := range c.connections {
		if c.chosen == "" && cmd.Flags().Changed(name) {
			c.chosen = c.takers[name][0]
		}
	}
	c.noun.ProviderFlags = cli.Typed(cmd, func(flag *pflag.Flag) bool {
		return flag.Name == "provider" || flag.Name == ClusterFlag || slices.Contains(c.connections, flag.Name)
	})
	if provider := c.explicit(); provider != nil {
		return c.refusal(provider)
	}
	return nil
}

func (c *command[S]) explicit() *Provider[S] {
	if index := slices.IndexFunc(c.Providers, func(provider *Provider[S]) bool { return provider.Name == c.chosen }); index >= 0 {
		return c.Providers[index]
	}
	return nil
}

// shown returns the chosen provider, or else those of which the cluster shows signs.
func (c *command[S]) shown(ctx context.Context) (shown []*Provider[S], err error) {
	if provider := c.explicit(); provider != nil {
		return []*Provider[S]{provider}, nil
	}
	for _, provider := range c.Providers {
		if provider.Shown == nil {
			continue
		}
		switch present, err := provider.Shown(ctx); {
		case err != nil:
			return nil, fmt.Errorf("%w; for a cloud, --provider needs no cluster", err)
		case present:
			shown = append(shown, provider)
		}
	}
	return shown, nil
}

func (c *command[S]) errNoneShown() error {
	var names []string
	for _, provider := range c.Providers {
		if _, has := provider.Verbs[c.verb]; has && !provider.Fallback {
			names = append(names, provider.Name)
		}
	}
	return fmt.Errorf("the cluster shows no sign of a provider for `%s %s`; choose another with --context, or pass --provider with one of %s",
		c.Name, c.verb, strings.Join(names, ", "))
}

// able keeps the providers that take the verb and the flags, and fails if none does.
func (c *command[S]) able(providers []*Provider[S]) ([]*Provider[S], error) {
	kept := slices.DeleteFunc(slices.Clone(providers), func(provider *Provider[S]) bool { return c.refusal(provider) != nil })
	switch {
	case len(kept) > 0:
		return kept, nil
	case len(providers) == 0:
		return nil, c.errNoneShown()
	}
	return nil, c.refusal(providers[0])
}

// one returns the provider for a new object, which has no name to be found by.
func (c *command[S]) one(ctx context.Context) (*Provider[S], error) {
	shown, err := c.shown(ctx)
	if err == nil {
		shown, err = c.able(shown)
	}
	switch {
	case err != nil:
		return nil, err
	case len(shown) > 1:
		return nil, fmt.Errorf("the cluster shows both %s and %s; choose one with --provider", shown[0].Name, shown[1].Name)
	}
	return shown[0], nil
}

// candidates returns the providers in which to look for objects. For a write that
// includes those that will refuse it, so that they can say why.
func (c *command[S]) candidates(ctx context.Context) ([]*Provider[S], error) {
	shown, err := c.shown(ctx)
	if err != nil || c.explicit() != nil {
		return shown, err
	}
	narrowed := c.Command.Flags().Changed(ClusterFlag)
	if narrowed {
		if shown, err = c.able(shown); err != nil {
			return nil, err
		}
	}
	if len(shown) > 1 {
		shown = slices.DeleteFunc(shown, func(provider *Provider[S]) bool { return provider.Remote })
	}
	for _, provider := range c.Providers {
		if provider.Fallback && !narrowed {
			shown = append(shown, provider)
		}
	}
	return shown, nil
}

func (c *command[S]) open(ctx context.Context) ([]cli.Source, error) {
	if c.sources != nil {
		return c.sources, nil
	}
	candidates, err := c.candidates(ctx)
	if err != nil {
		return nil, err
	}
	for i, provider := range candidates {
		sources, err := provider.Open(ctx, &c.Call)
		if err != nil && provider.Remote && c.reads && i < len(candidates)-1 && ctx.Err() == nil {
			c.noun.Warn(fmt.Sprintf("this is only what the nodes show, because %s cannot be asked: %v", provider.Name, err))
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, source := range sources {
			source.Provider, c.owners[source.Type.GroupKind()] = provider.Name, provider
			c.sources = append(c.sources, source)
		}
		if len(sources) > 0 {
			c.opened, c.Opened = append(c.opened, provider), append(c.Opened, provider.Name)
		}
	}
	switch {
	case len(c.opened) == 0:
		return nil, c.errNoneShown()
	case len(c.opened) == 1 && !c.opened[0].Fallback:
		return c.sources, c.refusal(c.opened[0])
	}
	return c.sources, nil
}

// withDefault returns the arguments, or the name of the default object if the user has
// chosen none and the one provider has such a thing.
func (c *command[S]) withDefault(args []string) ([]string, error) {
	choosesMany := slices.ContainsFunc([]string{"selector", "all", "all-namespaces", "filename", "local"}, c.Command.Flags().Changed)
	hasDefault := func(provider *Provider[S]) bool {
		return provider.DefaultName != nil && (c.chosen == "" || c.chosen == provider.Name)
	}
	if len(args) > 0 || choosesMany || !slices.ContainsFunc(c.Providers, hasDefault) {
		return args, nil
	}
	if _, err := c.open(c.Command.Context()); err != nil || len(c.opened) > 1 || !hasDefault(c.opened[0]) {
		return args, err
	}
	name, err := c.opened[0].DefaultName(c.Command.Context())
	return []string{name}, err
}
