FROM python:3.14-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/voxprior && /opt/voxprior/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.14-slim
COPY --from=build /opt/voxprior /opt/voxprior
RUN useradd --create-home --uid 10001 voxprior && install -d -m 700 -o voxprior /data
USER voxprior
WORKDIR /home/voxprior
ENV PATH=/opt/voxprior/bin:$PATH NUMBA_CACHE_DIR=/home/voxprior/.cache/numba VOXPRIOR_HOST=0.0.0.0
ENV VOXPRIOR_DATA_DIR=/data
VOLUME /data
# Compiles the kernels into the image. On another kind of CPU they compile again, before /readyz.
RUN python -m voxprior_worker.warm_up && python -c 'import voxprior; voxprior.Stream(16000)'
EXPOSE 8000
ENTRYPOINT ["voxprior"]
CMD ["api"]
