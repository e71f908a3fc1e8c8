# What the manual's commands take for granted. A page names these functions in
# comments, which guides_test.go explains. They run in the page's own shell.

export GIT_AUTHOR_NAME=Operator GIT_AUTHOR_EMAIL=operator@example.com
export GIT_COMMITTER_NAME=Operator GIT_COMMITTER_EMAIL=operator@example.com

# The pages run as root.
sudo() { "$@"; }

await() {
	for _ in $(seq 600); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.1
	done
	"$@"
}

# clone enters a new repository, which is also this node's.
clone() {
	git init -q -b main /srv/infra
	cd /srv/infra
	mkdir salt pillar nodes
	echo 'repo: /srv/infra' >/etc/brine/brine.yaml
}

commit() {
	git add -A
	git commit -qm "$1"
}

# healed_node has just repaired a hand edit of nginx.conf.
healed_node() {
	clone
	echo "base: {'*': [web]}" >salt/top.sls
	cat >salt/web.sls <<-'END'
		/etc/nginx/nginx.conf: {file.managed: [contents: managed, makedirs: true]}
		/etc/shop.conf: {file.managed: [contents: managed]}
	END
	commit "Add the web server"
	brine run
	echo edited >/etc/nginx/nginx.conf
	brine run
}

# more_losses has brine overwrite another edit, and delete a folder.
more_losses() {
	brine resume
	echo edited again >/etc/nginx/nginx.conf
	mkdir -p /etc/nginx/conf.d
	echo by hand >/etc/nginx/conf.d/site.conf
	echo '/etc/nginx/conf.d: file.absent' >>salt/web.sls
	commit "Drop conf.d"
	brine run
}

formula_upstream() {
	git init -q /srv/upstream/nginx-formula.git
	git -C /srv/upstream/nginx-formula.git commit -q --allow-empty -m Start
	git config --global url./srv/upstream/.insteadOf https://github.com/saltstack-formulas/
	git config --global protocol.file.allow always
	clone
}

# database_node makes this machine db1, and its operator's computer too.
database_node() {
	clone
	echo $'id: db1\ngrains: {role: db}' >>/etc/brine/brine.yaml
	rm -rf ~/.ssh /etc/ssh/ssh_host_*
	mkdir ~/.ssh
	ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
	ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
	ssh() { "${@:2}"; }
	PASSWORD=correct-horse
}

packages() { cp /srv/dist/* .; }

# git_server serves an empty ops/infra.git over ssh, at git.example.com on loopback.
git_server() {
	apt-get install -qq --no-install-recommends git openssh-server >/dev/null
	echo '127.0.0.1 git.example.com' >>/etc/hosts
	useradd --create-home --password '*' git
	runuser -u git -- git init -q --bare -b main ~git/ops/infra.git
	mkdir -p ~git/.ssh ~/.ssh
	ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519
	cp ~/.ssh/id_ed25519.pub ~git/.ssh/authorized_keys
	echo "git.example.com $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >~/.ssh/known_hosts
	systemctl start ssh
}

# enrolment adds the deploy key, trusts the host key, keeps the address and agrees.
enrolment() {
	await test -s /etc/brine/deploy_key.pub
	cat /etc/brine/deploy_key.pub >>~git/.ssh/authorized_keys
	printf '%s\n' '' y '' y
}

first_run() { await grep 'managed by brine' /etc/motd; }

# two_environments adds a node to dev and to prod, and changes pillar on dev.
two_environments() {
	brine node export --id dev1 --env dev >nodes/dev1.yaml
	brine node export --id web1 --env prod >nodes/web1.yaml
	commit "Start"
	git branch prod
	git switch -qc dev
	echo 'contact: help@example.com' >pillar/common.sls
	commit "Change the contact"
}

host_key() { test -e /etc/ssh/ssh_host_ed25519_key || { mkdir -p /etc/ssh && ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key; }; }
