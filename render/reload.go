package render

import "context"

// ReloadPillar renders the pillar again, for what is rendered from now on. After a fault the old one stays.
func (r *Renderer) ReloadPillar(ctx context.Context) error {
	fresh, err := New(r.config).Pillar(ctx)
	if err != nil {
		return err
	}
	r.pillar.once.Do(func() {}) // or a first Pillar would load it again
	r.pillar.data, r.pillar.err, r.slsView = fresh, nil, view{}
	return nil
}

// ReloadGrains finds the grains again, if the Config says how.
func (r *Renderer) ReloadGrains() error {
	if r.config.FindGrains == nil {
		return nil
	}
	fresh, err := r.config.FindGrains()
	if err == nil {
		r.config.Grains, r.slsView = fresh, view{}
	}
	return err
}
