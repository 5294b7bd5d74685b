//! GitHub, GitLab and Gitea.
