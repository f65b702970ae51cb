# From the top of the project: docker build -f deploy/Dockerfile -t framesift .
FROM python:3.12-slim
COPY pyproject.toml README.md /source/
COPY pipeline /source/pipeline
COPY tasks /source/tasks
RUN pip install --no-cache-dir "/source[all]" && rm -r /source && useradd --create-home --uid 1000 framesift
USER 1000
WORKDIR /home/framesift
CMD ["framesift", "--help"]
